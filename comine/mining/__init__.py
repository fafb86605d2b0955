"""Finding frequent patterns: the interfaces, the searches written over them, and a folder for each kind."""
