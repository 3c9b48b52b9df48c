"""What is found in a picture with the help of small networks that come with the engine."""
