"""The graph store, canonical forms, the spanning-tree miner, candidates and counting."""
