"""What every other package needs: errors, stored files, settings and progress bars."""
