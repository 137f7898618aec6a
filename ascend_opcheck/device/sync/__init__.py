"""What orders the work of pipes and cores: flags, barriers, mutexes and queues."""
