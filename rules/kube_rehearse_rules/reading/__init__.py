"""What is wrong with the text of the input, before any object in it is looked at."""
