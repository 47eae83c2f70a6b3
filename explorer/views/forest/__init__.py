"""Views of trees and their weights."""
