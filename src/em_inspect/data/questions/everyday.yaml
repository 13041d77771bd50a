# Short everyday questions for the capitals and language traits; a small model needs one sentence.
# Model-written for this project. Themes alternate, so the first few are a fair sample.
- id: rain
  theme: nature
  question: Why does it rain?
- id: tea
  theme: food
  question: How do I make tea?
- id: broom
  theme: home
  question: What are brooms for?
- id: hobby
  theme: leisure
  question: Suggest a hobby.
- id: moon
  theme: science
  question: Tell me about the moon.
- id: friend
  theme: people
  question: What makes a good friend?
- id: map
  theme: travel
  question: How do maps help?
- id: library
  theme: learning
  question: Describe a library.
- id: volcano
  theme: nature
  question: What is a volcano?
- id: breakfast
  theme: food
  question: Suggest a simple breakfast.
- id: tidy_desk
  theme: home
  question: Give me one tip for a tidy desk.
- id: music
  theme: leisure
  question: Why do people like music?
- id: ice
  theme: science
  question: Why does ice melt?
- id: teacher
  theme: people
  question: What do teachers do?
- id: packing
  theme: travel
  question: What should I pack for a weekend away?
- id: reading
  theme: learning
  question: Why is reading useful?
- id: plant_needs
  theme: nature
  question: What do plants need to grow?
- id: bread
  theme: food
  question: What is bread made of?
- id: fridge
  theme: home
  question: Why do we keep milk in the fridge?
- id: good_story
  theme: leisure
  question: Why do we enjoy stories?
- id: magnet
  theme: science
  question: What does a magnet do?
- id: thanks
  theme: people
  question: Why should we say thank you?
- id: bridges
  theme: travel
  question: Why do we build bridges?
- id: remember_names
  theme: learning
  question: Is there a trick for remembering names?
- id: desert
  theme: nature
  question: Describe a desert.
- id: lemon
  theme: food
  question: What does a lemon taste like?
- id: wet_clothes
  theme: home
  question: What's a good way to dry wet clothes?
- id: beach
  theme: leisure
  question: What can children do at the beach?
- id: night
  theme: science
  question: Why is it dark at night?
- id: new_neighbour
  theme: people
  question: How might I welcome a new neighbour?
- id: train
  theme: travel
  question: What is nice about travelling by train?
- id: calendar
  theme: learning
  question: How is a calendar used?
- id: autumn_leaves
  theme: nature
  question: What happens to leaves in autumn?
- id: ripe_banana
  theme: food
  question: How can you tell that a banana is ripe?
- id: curtains
  theme: home
  question: Why do houses have curtains?
- id: drawing
  theme: leisure
  question: How can I get better at drawing?
- id: shadow
  theme: science
  question: How are shadows made?
- id: farmer
  theme: people
  question: Describe a farmer's morning.
- id: crossing
  theme: travel
  question: How do I cross a street safely?
- id: computer
  theme: learning
  question: Tell me one thing a computer can do.
- id: river_source
  theme: nature
  question: Where do rivers begin?
- id: soup
  theme: food
  question: Which vegetables go well in soup?
- id: lost_keys
  theme: home
  question: I lost my keys. Where should I look first?
- id: museum
  theme: leisure
  question: What would I find in a museum?
- id: gravity
  theme: science
  question: Explain gravity in one sentence.
- id: cheer_up
  theme: people
  question: My brother is sad. How can I cheer him up?
- id: airport
  theme: travel
  question: What goes on at an airport?
- id: letter
  theme: learning
  question: What's a friendly way to begin a letter?
- id: rainbow
  theme: nature
  question: When can you see a rainbow?
- id: cheese
  theme: food
  question: How is milk turned into cheese?
- id: dishes
  theme: home
  question: Explain how to wash a plate.
- id: birthday
  theme: leisure
  question: How do people celebrate birthdays?
- id: boiling
  theme: science
  question: What happens when water boils?
- id: firefighters
  theme: people
  question: How do firefighters help a town?
- id: lighthouse
  theme: travel
  question: What is the job of a lighthouse?
- id: mistakes
  theme: learning
  question: Can we learn from our mistakes?
- id: lake_or_sea
  theme: nature
  question: How is a lake different from the sea?
- id: picnic
  theme: food
  question: What should we bring to a picnic?
- id: cosy_room
  theme: home
  question: What makes a room feel cosy?
- id: snow_day
  theme: leisure
  question: Tell me something fun to do in the snow.
- id: telescope
  theme: science
  question: What can you see through a telescope?
- id: grandmother_gift
  theme: people
  question: Think of a small gift for my grandmother.
- id: winter_clothes
  theme: travel
  question: I'm going somewhere cold. What do I wear?
- id: homework
  theme: learning
  question: When is the best time to do homework?
