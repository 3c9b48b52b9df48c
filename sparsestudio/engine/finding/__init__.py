"""What is found in a picture by a search or a network: blur and specks."""
