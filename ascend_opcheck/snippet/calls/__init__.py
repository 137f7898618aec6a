"""What a snippet's calls do: the vendor's APIs, and its lenient queues and buffers."""
