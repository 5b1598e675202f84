# Real patients, at the default settings.

table <- read.csv("rotterdam.csv")
table$size <- factor(table$size, c("<=20", "20-50", ">50"))
positive <- table[table$nodes > 0, ]
fit <- quietly(tauforest(
  Surv(dtime, death) ~ . - pid - rtime - recur, table, treatment = hormon, subset = nodes > 0
))

test_that("R and Python give the same estimates", {
  expect_as_in_python(tidy(fit, horizon = 1826), "rotterdam")
  expect_as_in_python(summary(fit, horizon = 1826), "summary")
  expect_as_in_python(balance(fit), "balance")
  expect_as_in_python(predict(fit, positive), "ratios")
  expect_as_in_python(predict(fit)[table$nodes > 0, ], "left-out")
  expect_as_in_python(predict(fit, positive, "difference", horizon = 1826), "differences")
  expect_as_in_python(absolute_effects(fit, 1826, by = "size"), "by-size")
  expect_as_in_python(absolute_effects(fit, 1826, by = as.character(table$size)), "by-size")
})

test_that("ratios point the way that coxph's do", {
  crude <- exp(unname(coef(coxph(Surv(dtime, death) ~ hormon, positive))))
  expect_equal(subset(tidy(fit), measure == "crude hazard ratio")$estimate, crude, tolerance = 1e-5)
  groups <- subgroup_effects(fit, table$meno)
  taus <- ask(fit, "subgroup_effects", labels = "meno")
  expect_equal(groups$measure, rep("hazard ratio", 2))
  expect_equal(c(groups$estimate, groups$lower), exp(-c(taus$estimate, taus$upper)))
})

test_that("an analysis of a file or of a data frame is Python's", {
  run <- function(data) {
    analyze(data, tempfile(), treatment = "hormon", family = "cox", time = "dtime", event = "death",
            where = "nodes > 0", exclude = c("rtime", "recur"), horizon = 1826, cores = 1,
            quiet = TRUE)
  }
  expect_as_in_python(tidy(run("rotterdam.csv")), "analysis")
  analysis <- run(table)
  expect_as_in_python(tidy(analysis), "analysis")
  expect_as_in_python(predict(analysis$forest, positive), "ratios")
  expect_true(file.exists(analysis$report))
  expect_output(print(analysis), "adjusted\\s+hazard\\s+ratio")
})

test_that("the other questions are answered as plain tables", {
  expect_output(print(fit), "hazard ratio, treated vs control.*1546 of 2982")
  expect_equal(risk_groups(fit, 3, horizon = 1826)$group, 1:3)
  overall <- absolute_effects(fit, 1826)
  expect_equal(survival_curves(fit, 1826)$difference, overall$estimate[1])
  expect_equal(absolute_effects(fit, c(365, 1826))[3:4, ], overall, ignore_attr = TRUE)
  test <- heterogeneity_test(fit)
  expect_s3_class(test, "htest")
  expect_true(test$p.value %in% tidy(fit, conf.int = TRUE)$p.value)
  expect_setequal(ask(fit, "importance_")[[1]], fit$covariates)
  expect_equal(nrow(ask(fit, "ranking", better = "higher")$groups), 4)
  curves <- predict(fit, positive[1:2, ], "curves", times = c(365, 1826))
  expect_equal(curves$row, c(1, 1, 2, 2))
  expect_equal(curves$estimate[c(2, 4)], predict(fit, positive[1:2, ], "difference", 1826)$estimate)
  expect_gt(tidy(fit, conf.level = 0.5)$conf.low[1], tidy(fit)$conf.low[1])
})

test_that("a fit prints, plots and writes its report", {
  expect_output(print(summary(fit)), "treated vs control\n.*  hazard ratio +0\\.7")
  png(drawn <- tempfile())
  plot(fit, horizon = 1826, better = "higher")
  dev.off()
  expect_gt(length(unique(as.vector(png::readPNG(drawn)))), 10)
  plot(fit, file = "figure.pdf")
  expect_equal(readChar("figure.pdf", 4), "%PDF")
  refuses(report(fit, "report.html", target = positive), "use analyze")
  page <- report(fit, "report.html", subgroups = "meno", arm_names = c("Tablets", "None"))
  expect_true(any(grepl("Tablets", readLines(page, warn = FALSE))))
})

test_that("the manual's examples run", {
  page <- readLines("r.md")
  ends <- grep("^```$", page)
  blocks <- lapply(grep("^```r$", page), function(i) page[(i + 1):(min(ends[ends > i]) - 1)])
  printed <- in_new_process(unlist(blocks[-1])) # the first installs the package
  expect_null(attr(printed, "status"))
  expect_match(printed, "  hazard ratio +0\\.7", all = FALSE)
  expect_true(all(file.exists("hormonal.html", "hormonal/report.html")))
})
