"""The kernels and launches that Tilecast's time models are fitted on."""
