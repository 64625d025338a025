"""The page's figures, as inline SVG that the style sheet colours."""
