"""Where an older panel looks for the kernel's side. A server and its kernels may have different versions."""
