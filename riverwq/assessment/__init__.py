"""What a river authority asks of the samples, each as one table."""
