# For each case on standard input: lavaan's parameter table, and the rank of its Jacobian at a random point.
suppressMessages(library(lavaan))
set.seed(1)

rank_of <- function(m) if (nrow(m) == 0) 0 else sum(svd(m)$d > 1e-9)

describe <- function(case) {
  names <- lavNames(lavaanify(case$text, ngroups = case$groups), "ov")
  identity <- structure(diag(length(names)), dimnames = list(names, names))
  means <- setNames(numeric(length(names)), names)
  each <- function(x) if (case$groups == 1) x else rep(list(x), case$groups)
  fit <- do.call(case$defaults, list(
    model = case$text, sample.cov = each(identity), sample.mean = if (case$means) each(means),
    sample.nobs = rep(100, case$groups), std.lv = case$std_lv, orthogonal = case$orthogonal,
    fixed.x = FALSE, do.fit = FALSE, start = "simple", h1 = FALSE, baseline = FALSE, implied = FALSE, loglik = FALSE
  ))
  table <- parTable(fit)
  table <- table[table$op %in% c("=~", "~", "~~", "~1"), ]
  table$group <- table$block
  x <- runif(max(table$free), 0.3, 0.9)
  constraints <- fit@Model@ceq.JAC
  if (nrow(constraints) > 0) x <- as.vector(x - MASS::ginv(constraints) %*% fit@Model@ceq.function(x))
  fit@Model <- lav_model_set_parameters(fit@Model, x)
  jacobian <- do.call(rbind, c(lavInspect(fit, "delta", drop.list.single.group = FALSE), list(constraints)))
  rank <- rank_of(jacobian)
  kernel <- svd(jacobian, nv = length(x))$v[, seq_along(x) > rank, drop = FALSE]
  table$moves <- c(FALSE, rowSums(kernel^2) > 1e-12)[table$free + 1]
  table$value <- ifelse(table$free == 0, table$ustart, NA)
  list(rows = table[c("lhs", "op", "rhs", "group", "value", "moves")], dimension = rank - rank_of(constraints))
}

cases <- jsonlite::fromJSON(readLines(file("stdin")), simplifyVector = FALSE)
answers <- suppressWarnings(lapply(cases, function(case) tryCatch(describe(case), error = conditionMessage)))
cat(jsonlite::toJSON(answers, auto_unbox = TRUE, na = "null", digits = NA))
