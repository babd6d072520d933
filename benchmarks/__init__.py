"""What jaxdoctor costs, measured in real kernels. docs/measurements.md gives the method and the figures."""
