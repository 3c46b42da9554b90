"""Row draws, their execution, edge frequencies and the consensus of methods."""
