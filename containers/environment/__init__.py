"""Works out what a project needs, and pins and installs it."""
