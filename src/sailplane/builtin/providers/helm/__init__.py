"""provider-helm: releases, installed by the real Helm."""
