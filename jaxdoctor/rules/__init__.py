"""The rules: a package for each family, a file for each rule. See docs/architecture.md to add one."""
