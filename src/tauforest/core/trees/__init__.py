"""Growing trees and querying them."""
