import sys

from jaxdoctor.frontends.cli import main

sys.exit(main())
