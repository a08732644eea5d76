"""What is stored of a sensor: the structs of each format, and the migrations between them."""
