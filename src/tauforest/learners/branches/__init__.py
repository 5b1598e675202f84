"""A Bayesian sum of small trees and of curved risk scores."""
