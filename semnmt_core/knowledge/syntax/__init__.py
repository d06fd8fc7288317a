"""Word vectors from dependency trees, and positions from an LSTM (Zheng, Chen, Ma and Wang)."""
