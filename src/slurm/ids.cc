namespace fleetlens::slurm {}
