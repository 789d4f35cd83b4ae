"""A suite of tasks on fixed test seeds, on which any policy is compared with the baselines."""
