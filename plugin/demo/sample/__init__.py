"""The history that `leadline demo --web` shows. All of it goes through the real operations."""
