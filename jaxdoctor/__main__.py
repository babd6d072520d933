import sys

from jaxdoctor.hosts.cli import main

sys.exit(main())
