"""Small parts that every other folder uses: arrays, kernels, labels and files."""
