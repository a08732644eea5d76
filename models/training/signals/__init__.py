"""What a network is shown: labelled clips, and the variations that are made of them."""
