"""A site: the daemon that runs beside the data, and the commands of its operator."""
