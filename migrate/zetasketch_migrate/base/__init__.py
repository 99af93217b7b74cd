"""What every layer uses: errors, words, progress, the binary and a temporary folder."""
