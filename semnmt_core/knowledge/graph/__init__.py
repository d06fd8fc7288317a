"""AMR or dependency graphs as a second memory (Nguyen, Pham and Dinh 2021)."""
