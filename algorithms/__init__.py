"""Everything that imports QGIS. The core is imported only when an algorithm runs, so QGIS starts fast."""
