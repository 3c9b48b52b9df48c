"""What is found out about a picture: its noise, and what a blur or a depth sensor did to it."""
