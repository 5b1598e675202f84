# Adds the ALS survival analysis. docs/applications.md says how to get the file.

applications:
  als_survival: {file: ALSsurvdata.rda}
