"""The checks of `donegate doctor`. None of them changes anything."""
