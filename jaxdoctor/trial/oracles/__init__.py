"""What a patched run is compared with. These run in the child too."""
