"""`models.opinion.form_opinion` as one kernel: its calls of numpy cost as much as two windows of the small network."""
