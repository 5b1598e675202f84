# Writes zones.rds: the same made-up times on the clocks of three zones. Run it in this folder.
clock <- c("2020-05-31 23:30", "2020-06-01 00:00", "2020-06-01 23:30", NA)
saveRDS(compress = "zstd", file = "zones.rds", data.frame(
  day = as.Date("2020-05-31"),
  berlin = as.POSIXct(clock, "Europe/Berlin"),
  auckland = as.POSIXct(clock, "Pacific/Auckland"),
  honolulu = as.POSIXct(clock, "Pacific/Honolulu")
))
