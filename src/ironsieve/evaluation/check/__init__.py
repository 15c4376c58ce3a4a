"""Whether saved picks are still enough on new rows."""
