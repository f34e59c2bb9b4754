"""Opening rasters, computing bands from them, and writing them."""

from osgeo import gdal, ogr, osr

# Otherwise GDAL reports a truncated file or a full disk by a return value that is easy to lose.
gdal.UseExceptions()
ogr.UseExceptions()
osr.UseExceptions()
