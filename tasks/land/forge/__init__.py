"""GitHub and Gitea, as far as landing and publishing need them. Nothing here can merge."""
