"""What stands in for a plant: synthetic machines, public datasets, their replay and the demo."""
