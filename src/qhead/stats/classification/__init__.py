"""Study 2: the figures and claims of Masum et al., arXiv 2511.17677."""
