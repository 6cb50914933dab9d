"""Study 1: the figures and claims of Nausheen, Ahmed and Riaz."""
