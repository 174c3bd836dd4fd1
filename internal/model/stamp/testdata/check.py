import sys

import policy

try:
    policy.check_model(sys.argv[1])
    print("accepted", policy.FINGERPRINT)
except policy.ModelError as error:
    print(error)
