#!/bin/sh
# The app asks $SHELL for the user's environment. This one reads the test user's profile, and not the real user's.
HOME="$MUSTER_USER_HOME" exec /bin/sh "$@"
