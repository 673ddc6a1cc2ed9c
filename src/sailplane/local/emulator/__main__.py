import sys

from sailplane.local.emulator.server import serve

serve(int(sys.argv[1]))
