"""The typed actions and queries that chat, the web and the command line share."""
