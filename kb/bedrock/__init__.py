"""Amazon Bedrock Knowledge Bases: searching one, creating one and keeping it current."""
