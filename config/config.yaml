# The quick run: every study at a few replicates. config/README.md describes each key.
{}
