"""Speed and accuracy against peers. Run each as ``python -m benchmarks.<name>``."""
